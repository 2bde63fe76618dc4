// What is true of the sandbox. Nothing here tells of the machine.
export = { EOL: "\n", endianness: () => "LE", platform: () => "browser", type: () => "Browser", release: () => "" };
