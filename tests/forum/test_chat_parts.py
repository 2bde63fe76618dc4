from hypothesis import given
from hypothesis import strategies as st

from toolhost.forum.chat_parts import MAX_LENGTH, chat_parts

PIECES = st.sampled_from(["word ", "字", "🙂", "\n", "\n\n", "- item\n", "| a | b |\n", "x"])


@given(st.lists(st.tuples(PIECES, st.integers(1, 2000)), min_size=1, max_size=8))
def test_each_part_fits_and_nothing_is_lost(runs):
    text = "A" + "".join(piece * times for piece, times in runs)
    parts = chat_parts(text)
    assert all(part.strip() and len(part) <= MAX_LENGTH for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_a_code_block_that_is_cut_stays_code_with_its_indentation():
    lines = [f"    print({number})" for number in range(900)]
    parts = chat_parts("\n".join(["```python", *lines, "```", "", "Done."]))
    blocks = [part.removesuffix("Done.").strip().split("\n") for part in parts if part != "Done."]
    assert len(blocks) > 2 and all((block[0], block[-1]) == ("```python", "```") for block in blocks)
    assert [line for block in blocks for line in block[1:-1]] == lines
