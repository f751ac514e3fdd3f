"""What byheart knows of packages: how they are named, installed and declared."""
