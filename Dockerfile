FROM python:3.13-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN python -m venv /opt/byheart \
    && /opt/byheart/bin/pip install --no-cache-dir --constraint constraints.txt '.[server]'

FROM python:3.13-slim
COPY --from=build /opt/byheart /opt/byheart
ENV PATH=/opt/byheart/bin:$PATH
RUN useradd --create-home --uid 10001 byheart
USER 10001
WORKDIR /home/byheart
# The embedding model is fetched into it at the first start. A volume takes this folder's owner.
RUN mkdir .cache
EXPOSE 8750
HEALTHCHECK --start-period=30s CMD ["python", "-c", \
    "from urllib.request import urlopen; urlopen('http://127.0.0.1:8750/health', timeout=10)"]
ENTRYPOINT ["byheart"]
CMD ["serve", "--host", "0.0.0.0"]
