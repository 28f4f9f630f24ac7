import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from bolt_core import create_encoder
from bolt_encoders.duplicates import near_duplicate_groups
from bolt_encoders.embedding_cache import EmbeddingCache
from bolt_encoders.neighbours import nearest_others, top_k
from bolt_encoders.ngrams import BITS, NgramWeights, ngram_counts
from bolt_encoders.vectors import rank_within
from bolt_encoders.whitening import within_class_whitening


def test_ngrams_by_hand():
    # " abab " has four 3-grams, three 4-grams and one 6-gram; " aaaa " has "aaa" twice.
    counts = ngram_counts(["abab", "", "AAAA!"])
    assert counts.sum(axis=1).tolist() == [8, 0, 8]
    assert counts.max(axis=1).toarray().tolist() == [1, 0, 2]


def test_unseen_ngrams_have_no_column_but_count_in_a_row_s_length():
    weights = NgramWeights(np.array([5, 9]), np.float32([3, 2]), unseen_idf=4)
    # The rows hold nothing, n-grams 5 and 7, n-gram 7, n-gram 9, and nothing.
    counts = csr_array((np.ones(4, np.uint16), [5, 7, 7, 9], [0, 0, 2, 3, 4, 4]), (5, 2**BITS))
    rows = weights.of_seen(counts)
    np.testing.assert_allclose(rows.toarray(), [[0, 0], [3 / 5, 0], [0, 0], [0, 1], [0, 0]])


@given(st.lists(st.text(max_size=12), min_size=1, max_size=5))
def test_a_texts_ngrams_do_not_depend_on_its_neighbours(texts):
    together = ngram_counts(texts)
    assert all((together[[row]] != ngram_counts([text])).nnz == 0 for row, text in enumerate(texts))


def test_tfidf_reads_chinese():
    encoder = create_encoder("tfidf")
    encoder.fit(["今天天气怎么样", "明天天气好吗", "播放一首歌曲", "我想听歌曲"])
    weather, songs, query = encoder.encode(["今天天气怎么样", "播放一首歌曲", "北京的天气"])
    assert query @ weather > query @ songs + 0.1


@given(st.integers(0, 99), st.integers(1, 700), st.integers(1, 9))
def test_top_k_matches_a_full_sort(seed, width, k):
    scores = np.random.default_rng(seed).normal(size=(3, width))
    columns, _ = top_k(scores, min(k, width))
    assert np.array_equal(columns, np.argsort(-scores, axis=1)[:, :k])


def test_a_row_is_never_its_own_neighbour_even_among_duplicates():
    positions, _ = nearest_others(np.ones((6, 2), dtype=np.float32), 2)
    assert positions.shape == (6, 2)
    assert not (positions == np.arange(6)[:, None]).any()


def test_templates_are_grouped_and_paraphrases_are_not():
    texts = [
        "Order A1234 has not arrived, please check",
        "order 99871 has not arrived. Please check!",
        "My parcel never came",
        "订单123还没有送到，请帮忙查一下",
        "订单98765还没有送到，请帮忙查一下",
        "我想取消订单123",
    ]
    assert near_duplicate_groups(texts).tolist() == [0, 0, 1, 2, 2, 3]
    assert near_duplicate_groups(texts[:2], within=np.array([0, 1])).tolist() == [0, 1]


def test_whitening_evens_out_the_spread_within_classes():
    rows = np.array([[4, 0], [-4, 0], [50, 1], [50, -1]], dtype=np.float32)
    whitening = within_class_whitening(rows, np.array([0, 0, 1, 1]), shrinkage=0)
    assert whitening[1, 1] / whitening[0, 0] == pytest.approx(4)


def test_rank_within():
    assert rank_within(np.array([7, 2, 7, 7, 2])).tolist() == [0, 0, 1, 2, 1]


def test_the_embedding_cache_drops_its_oldest_rows(empty_cache, monkeypatch):
    monkeypatch.setenv("BOLT_CACHE_GB", "100e-9")  # A quarter of that holds three 8-byte rows.
    cache = EmbeddingCache("key")
    cache.put(list("abcde"), np.arange(10, dtype=np.float32).reshape(5, 2))
    found = {text: vector.tolist() for text, vector in cache.get(list("abcde")).items()}
    assert found == {"c": [4, 5], "d": [6, 7], "e": [8, 9]}
