/** A real sandbox delivery, from the tests of PayPal's Java SDK. Only its body's CRC is kept here. */
export const vector = {
  transmissionId: "071f7d20-1584-11e7-abf0-6b62a8a99ac4",
  time: "2017-03-30T20:04:05Z",
  webhookId: "96605875FF6516633",
  crc: 3494065244,
  publicKey:
    "MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEA0wLC0HBxRhtJryzQJbtxSf+kFK9RG1EgWJ6hf6EW4q8yUVm09yVqRa9qWpWhTZ36QsCwfymPlF98QyweSHN/KYhuhc0XtU4mXMYXSGzmNtTr1VRWrV3zOtpc8F90QEqW1QNXGwqAwUm4MqZUjyDVXfBsn/qrScW1uzOnFbmWntTcdJgOt0nzZ0aQcDr2AFJAq7ggoyFS6kblm0c59ML2slTFmrMNOO6x4bRZmmAcCdS+LJ+TS/hw0OcEjG9RBOOr/2hhnb+23B4XOEXtAtaRVtN9jFW/OXkQ+zrbw9oWTNjuScIsBzAV88RI6yGxggOm3t2nJs2CsWC2R2LeipUAwQIDAQAB",
  signature:
    "aBjgm5/xljRYu3G64Q0axISrP2xcy7WbW1u4UTCKnQvyprOZ1a1BBmqn2Jdr6ce8E76I3Ti/AL9y4VYSHyGSEaoE6dVQcCDebLbOXLH0fjTAbTc1/rmfdWmsk0DPltW84Y8W8jOHe3CLWDOwg5zmozyt+AceG2x5eOiw7mLSycaEoj/5RG+dOIWXnmWcLEArbG3VFshy0wuhZrKuGa9C/bD4Ku+Y9gK7Bv5I5IuGRVnTGpcFnVG0KxOyJxccLGyBVCIUMY5IZS7LkmJszQ3HZZFDTNihvgJHECSLwLhzUaysIye5G6CbbLdtAmeeb6wiDciEAvr2dFf+SplOR4Lrng==",
};
