"""What a script can be beyond classic JavaScript: TypeScript, a module, a user of libraries and packages."""
