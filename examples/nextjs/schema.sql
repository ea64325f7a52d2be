CREATE TABLE users (
  id text PRIMARY KEY,
  credits integer NOT NULL DEFAULT 0
);

INSERT INTO users (id) VALUES ('ada');
