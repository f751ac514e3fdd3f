-- The age of an idempotency key, for retention. Keys that exist already count from now.
ALTER TABLE answers ADD at timestamptz NOT NULL DEFAULT now();
CREATE INDEX answers_by_age ON answers (tenant, at);

-- Queries reach pgvector only through these functions. On a managed host it is in a schema that
-- the owner may use but cannot open to the tenants' role. The names in a RETURN body are looked up
-- once, here, as the owner.

CREATE FUNCTION parse_vector(literal text) RETURNS halfvec STABLE PARALLEL SAFE
RETURN literal::halfvec;

CREATE FUNCTION vector_distance(one halfvec, other halfvec) RETURNS float8 IMMUTABLE PARALLEL SAFE
RETURN one <=> other;

-- The mean direction of some vectors, as a JSON list. Null if there are none.
CREATE FUNCTION mean_direction(vectors halfvec[]) RETURNS text STABLE PARALLEL SAFE
RETURN (SELECT l2_normalize(sum(l2_normalize(part::vector)))::text FROM unnest(vectors) AS part);
