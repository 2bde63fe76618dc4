export = {
  ...{ ReadableStream, WritableStream, TransformStream, TextEncoderStream, TextDecoderStream },
  ...{ ByteLengthQueuingStrategy, CountQueuingStrategy },
};
