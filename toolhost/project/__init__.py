"""A site as a folder: pull, diff, test and push. The folder and the site are both read as the same items."""
