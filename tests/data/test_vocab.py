import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgbidir import UserError
from pgbidir.data.examples import number_source
from pgbidir.data.vocab import Vocab, as_vocab_file
from pgbidir.special import SPECIAL_WORDS, UNK

# Quotes are special to the metadata file, and the spaces and breaks here to `str.split` and `splitlines`.
WORDS = st.lists(
    st.text("ab1\"',#\\é模\xa0\x85\x1c\u2028\u3000", min_size=1, max_size=5), min_size=1, unique=True
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("vocab") / "vocab"

    def read(content, size=0):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Vocab.read(path, size)

    return read


def test_the_original_vocabulary_ends_with_chaudhary(shared):
    vocab = Vocab.read(shared / "see2017" / "vocab.gz", 50_000)
    assert (len(vocab), vocab.words[-1]) == (50_000, "chaudhary")


def test_both_files_of_2017_give_the_same_words(shared):
    metadata = shared / "legacy/coverage/train/vocab_metadata.tsv"
    vocab = Vocab.read(shared / "legacy/vocab", 3000)
    assert Vocab.read(metadata).words == vocab.words
    assert vocab.as_metadata().encode() == metadata.read_bytes()


@given(WORDS, st.sampled_from([0, 5, 7, 100]), st.sampled_from(["\n", "\r\n"]))
def test_words_keep_their_order_up_to_the_size(read, words, size, ending):
    vocab = read(as_vocab_file((word, 1) for word in words).replace("\n", ending), size)
    assert vocab.words == (*SPECIAL_WORDS, *words)[: size or None]
    assert vocab.ids(vocab.words[4:]) == list(range(4, len(vocab)))


@given(WORDS)
def test_metadata_reads_back(read, words):
    assert read(Vocab(words).as_metadata()).words == (*SPECIAL_WORDS, *words)


@given(st.binary(max_size=60) | st.text('ab1 \t\n"\xa0', max_size=60))
def test_any_content_is_read_or_refused_in_one_line(read, content):
    try:
        words = read(content).words
    except UserError as error:
        assert "vocab" in str(error)
        assert "\n" not in str(error)
    else:
        assert len(set(words)) == len(words) > 4


def test_a_malformed_line_takes_no_id_as_in_2017(read, caplog):
    assert read("a 3\nb c 2\n2\xa01/2 124\nd 1\n").words[4:] == ("a", "2\xa01/2", "d")
    assert "vocab:2: skipped 1" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 2\na 1\n", ":2: the word 'a' is already on line 1"),
        ("a 2\n<s> 1\n", ":2: the word '<s>' is reserved"),
        ("one\nword\n", "not a vocabulary"),
        ("", "not a vocabulary"),
    ],
)
def test_a_bad_file_is_refused_at_its_line(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_a_special_word_in_a_text_is_unknown():
    assert Vocab(["a"]).ids(["a", "[STOP]", "b"]) == [4, UNK, UNK]


def test_a_built_vocabulary_goes_by_count_and_then_spelling():
    counts = [("c", 2), ("<s>", 9), ("b", 2), ("never", 0), ("z", 3), ("rare", 1)]
    assert Vocab.most_frequent(counts, 7).words[4:] == ("z", "b", "c")
    assert Vocab.most_frequent(counts, 0).words[4:] == ("z", "b", "c", "rare")


def test_unknown_words_are_numbered_in_order_of_first_use():
    assert Vocab(["a", "b"]).numbered(["x", "b", "[STOP]", "x", "a"]).tolist() == [6, 5, 7, 6, 4]


def test_it_numbers_a_source_as_training_does():
    vocab, words = Vocab(["a", "b"]), ["y", "[UNK]", "a", "x", "[PAD]", "y", "b", "[UNK]", "x"]
    assert vocab.numbered(words).tolist() == number_source(words, vocab.ids(words), len(vocab))[0]
