export = {
  Buffer,
  SlowBuffer: Buffer.alloc,
  kMaxLength: 2 ** 31 - 1,
  constants: { MAX_LENGTH: 2 ** 31 - 1, MAX_STRING_LENGTH: 2 ** 29 - 24 },
  atob,
  btoa,
  get Blob() {
    return Blob;
  },
  get File() {
    return File;
  },
};
