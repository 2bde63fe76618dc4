"""One module, or one package of modules, for each part of the panel."""
