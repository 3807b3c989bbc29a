import json
import os
import shutil
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from cachelint.common.progress import silent
from cachelint.models.embedder import Embedder
from cachelint.models.hub import find_model
from cachelint.models.models import Models
from cachelint.models.number_format import NumberFormat
from cachelint.models.plain_layout import plain_layout
from cachelint.models.store import Store
from tests.support.logs import SMALL_MODEL, UNRELATED, collapsed_log

LONG = " ".join(UNRELATED) * 100


@pytest.mark.parametrize("name", [SMALL_MODEL, "sentence-transformers/all-mpnet-base-v2"])
def test_vectors_are_those_of_sentence_transformers(name):
    from sentence_transformers import SentenceTransformer

    texts = [*UNRELATED[:3], LONG, "", " Ünïcode 猫 ", "x" * 5_000 + " tail"]
    texts += ["<pad> a[PAD] <mask>b [MASK] <s> </s> [UNK] <unk> [SEP]", "\ttab\x00 \u200b\n"]
    stock = SentenceTransformer(name, device="cpu").encode(texts, normalize_embeddings=True)
    assert np.abs(Models(use_cache=False).embedder(name).embed(texts) - stock).max() < 1e-5


def changed_copy(folder, file, changes):
    shutil.copytree(find_model(SMALL_MODEL).folder, folder, copy_function=os.symlink)
    settings = json.loads((folder / file).read_bytes()) | changes
    (folder / file).unlink()
    (folder / file).write_text(json.dumps(settings))
    return folder


@pytest.mark.parametrize(
    ("file", "changes", "is_plain"),
    [
        ("sentence_bert_config.json", {"max_seq_length": 8}, True),
        ("tokenizer_config.json", {"tokenizer_class": "PreTrainedTokenizerFast"}, True),
        (
            "1_Pooling/config.json",
            {"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True},
            True,
        ),
        ("1_Pooling/config.json", {"pooling_mode_max_tokens": True}, False),
        ("tokenizer_config.json", {"do_lower_case": False}, False),
        ("config.json", {"hidden_act": "relu"}, False),
        (
            "config_sentence_transformers.json",
            {"prompts": {"query": "query: "}, "default_prompt_name": "query"},
            False,
        ),
    ],
)
def test_every_setting_of_a_model_counts(tmp_path, file, changes, is_plain):
    from sentence_transformers import SentenceTransformer

    folder, texts = changed_copy(tmp_path / "model", file, changes), UNRELATED[:3]
    assert (plain_layout(folder) is not None) == is_plain
    stock = SentenceTransformer(str(folder), device="cpu").encode(texts, normalize_embeddings=True)
    assert np.abs(Models(use_cache=False).embedder(str(folder)).embed(texts) - stock).max() < 1e-5


def test_the_store_keeps_precisions_apart(tmp_path):
    embedder = Embedder(SMALL_MODEL, Store(tmp_path / "results.sqlite"), silent)
    estimates = embedder.embed(UNRELATED, NumberFormat.BFLOAT16)
    assert embedder.stored(UNRELATED, NumberFormat.FLOAT32) == {}
    errors = np.linalg.norm(embedder.embed(UNRELATED) - estimates, axis=1)
    assert 1e-4 < errors.min() <= errors.max() < 0.02
    assert (embedder.embed(UNRELATED, NumberFormat.BFLOAT16) == estimates).all()


def test_a_token_sequence_is_embedded_once_and_kept_without_its_text(tmp_path):
    path = tmp_path / "store" / "results.sqlite"
    texts = [LONG + " one", LONG + " two", "Comets", "comets "]
    first = Embedder(SMALL_MODEL, Store(path), silent).embed(texts)
    assert sqlite3.connect(path).execute(
        "SELECT count(*) FROM results WHERE length(value) > 99"
    ).fetchone() == (2,)

    def refuse(description, total):
        raise AssertionError(description)

    assert (Embedder(SMALL_MODEL, Store(path), refuse).embed(texts) == first).all()
    assert not any(b"omets" in file.read_bytes() for file in path.parent.iterdir())
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_the_store_keeps_to_its_cap(tmp_path):
    store = Store(tmp_path / "results.sqlite", max_bytes=200_000)
    for number in range(300):
        store.put({b"%d" % number: bytes(3_000)})
    kept = store.get(b"%d" % number for number in range(300))
    assert b"299" in kept and len(kept) < 70


def test_two_runs_share_a_store(tmp_path):
    def fill(run):
        store = Store(tmp_path / "results.sqlite")
        for number in range(100):
            store.put({b"%d %d" % (run, number): b"x"})
        return store.failure

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(fill, range(4))) == [None] * 4
    assert len(Store(tmp_path / "results.sqlite").get(b"%d 99" % run for run in range(4))) == 4


def test_a_store_that_cannot_be_written_costs_only_time(cli, write, monkeypatch):
    log = write(collapsed_log())
    monkeypatch.setenv("CACHELINT_CACHE_DIR", str(log / "below-a-file"))
    result = cli("replay", log, "--policy", "raw", "--embedder", SMALL_MODEL)
    assert (result.code, "were not kept" in result.err) == (0, True)


def test_a_missing_model_folder(cli, write):
    cli("replay", write(collapsed_log()), "--embedder", "./nowhere").refused("does not exist")


def test_the_store_can_be_cleared(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("CACHELINT_CACHE_DIR", str(tmp_path / "kept"))
    Models().store.put({b"key": bytes(300_000)})
    assert "0.0 MB" not in cli("store").out
    assert cli("store", "--clear").code == 0
    assert Models().store.get([b"key"]) == {}
