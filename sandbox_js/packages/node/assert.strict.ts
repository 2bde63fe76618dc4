import assert from "node:assert";

export = assert.strict;
