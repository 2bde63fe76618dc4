export = { isatty: () => false };
