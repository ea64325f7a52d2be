// Preloaded into a server to offset its clock by `skewMs`.
const { skewMs } = JSON.parse(process.env.TEST_SETUP);
const getRealTime = Date.now;
Date.now = () => getRealTime() + skewMs;
