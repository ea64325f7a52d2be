keepBodies: 90d # by default they are kept for ever
