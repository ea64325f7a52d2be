# From the repository's root: docker build -f deploy/Dockerfile -t paidonce .
# This file has not been run.

FROM node:26-slim AS build
WORKDIR /opt/paidonce
COPY package.json package-lock.json tsconfig.json ./
COPY scripts/*.js scripts/
COPY src src
RUN npm ci --ignore-scripts && npm run build && npm prune --omit=dev --ignore-scripts && chmod +x dist/cli/main.js

FROM node:26-slim
COPY --from=build /opt/paidonce /opt/paidonce
COPY deploy/entrypoint.sh /opt/paidonce/entrypoint.sh
RUN ln -s /opt/paidonce/dist/cli/main.js /usr/local/bin/paidonce && install -d -o node -g node /data
USER node
# Mount paidonce.yaml here, with `listen: 0.0.0.0:8787`. A SQLite file is kept beside it.
# Not declared as a VOLUME: each new container would get an empty anonymous volume, and so an empty database.
WORKDIR /data
EXPOSE 8787
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:8787/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["sh", "/opt/paidonce/entrypoint.sh"]
# With an explicit path, a missing file is an error and no starter configuration is generated.
CMD ["serve", "--config", "/data/paidonce.yaml"]
