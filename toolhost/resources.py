from pathlib import Path

BUNDLED = Path(__file__).with_name("bundled")
"""What the build hook packs: sandbox/, static/, templates/, migrations/ and the tokenizer's vocabularies."""
