import shutil

import numpy as np
import pytest

from cachelint.models.hub import find_model
from cachelint.models.models import Models
from tests.support.logs import SMALL_MODEL, UNRELATED, collapsed_log

OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture(scope="module")
def static_model(tmp_path_factory):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(find_model(SMALL_MODEL).folder / "tokenizer.json"))
    tokenizer.no_truncation()
    weights = np.random.default_rng(0).normal(size=(tokenizer.get_vocab_size(), 16))
    model = SentenceTransformer(modules=[StaticEmbedding(tokenizer, weights.astype(np.float32))])
    folder = tmp_path_factory.mktemp("static")
    model.save(str(folder), create_model_card=False)
    return model, folder


@pytest.fixture
def snapshots(tmp_path, monkeypatch):
    """The hub's cache, where `main` of acme/model is NEW."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    repository = tmp_path / "models--acme--model"
    (repository / "refs").mkdir(parents=True)
    (repository / "refs" / "main").write_text(NEW)
    (repository / "refs" / "v1").write_text(OLD)
    return repository / "snapshots"


def test_a_static_model_gives_its_own_vectors_and_has_no_window(static_model):
    model, folder = static_model
    texts = [*UNRELATED[:3], "", " ".join(UNRELATED) * 100]
    models = Models(use_cache=False)
    stock = model.encode(texts, normalize_embeddings=True)
    assert np.abs(models.embedder(str(folder)).embed(texts) - stock).max() < 1e-5
    assert models.token_window(str(folder)).end(texts[-1]) is None


def test_a_replay_with_a_static_model(ask, write, static_model):
    flags = ("--policy", "raw", "--threshold", "0.5", "--no-model", "--embedder", static_model[1])
    assert ask("replay", write(collapsed_log()), *flags)["policies"][0]["hits"] > 0


def test_a_cached_static_model_with_its_files_in_a_folder(static_model, snapshots):
    folder = shutil.copytree(static_model[1], snapshots / NEW)
    (folder / "0_Static").mkdir()
    for name in ("tokenizer.json", "model.safetensors"):
        (folder / name).rename(folder / "0_Static" / name)
    listing = folder / "modules.json"
    listing.write_text(listing.read_text().replace('"path": ""', '"path": "0_Static"'))
    models = Models(use_cache=False)
    assert models.embedder("acme/model").embed(["comets"]).shape == (1, 16)
    assert models.token_window("acme/model").tokens("the sun") == ["the", "sun"]


def test_a_pinned_revision(cli, write, snapshots):
    for commit in (OLD, NEW):
        (snapshots / commit).mkdir(parents=True)
        (snapshots / commit / "config.json").touch()
        (snapshots / commit / "model.safetensors").touch()
    assert find_model("acme/model").folder == snapshots / NEW
    assert find_model(f"acme/model@{OLD}") == (snapshots / OLD, f"acme/model@{OLD}")
    assert find_model("acme/model@v1") == find_model(f"acme/model@{OLD}")
    missing = ("--policy", "raw", "--embedder", "acme/model@v2")
    cli("replay", write(collapsed_log()), *missing).refused("acme/model@v2")
