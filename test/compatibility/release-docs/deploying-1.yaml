# yaml-language-server: $schema=./node_modules/paidonce/paidonce.schema.json
