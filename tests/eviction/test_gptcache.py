"""All the way round: GPTCache serves a wrong answer, and after the eviction a fresh one."""

from itertools import count

from gptcache import Cache, Config
from gptcache.adapter.adapter import adapt
from gptcache.manager import CacheBase, VectorBase, get_data_manager
from gptcache.similarity_evaluation.distance import SearchDistanceEvaluation

from tests.support.logs import chat

GOOD = "When does the depot open?"
FILES = "--database", "cache.db", "--index", "vectors.index"


def application(embed, folder):
    """Each call starts the application on its files, asks it the questions, and stops it."""
    pages = count(1)

    def model(messages):
        return f"On {messages[-1]['content'].rstrip('?')}, see page {next(pages)} of the guide."

    def store(fresh, save, *_, **__):
        save(fresh)
        return fresh

    def run(*questions):
        answers = CacheBase("sqlite", sql_url=f"sqlite:///{folder}/cache.db")
        vectors = VectorBase(
            "faiss", dimension=len(embed("")), index_path=f"{folder}/vectors.index"
        )
        cache = Cache()
        cache.init(
            embedding_func=lambda text, **_: embed(text),
            data_manager=get_data_manager(answers, vectors),
            similarity_evaluation=SearchDistanceEvaluation(),
            config=Config(enable_token_counter=False),
        )
        replies = [adapt(model, str, store, cache_obj=cache, **chat(each)) for each in questions]
        cache.flush()
        return replies

    return run


def test_gptcache(embed, cli, example, tmp_path):
    ask = application(embed, tmp_path)
    good, first, *hits = ask(GOOD, "Where is my order 1054?", GOOD, "Where is my order 1055?")
    assert hits == [good, first]

    assert cli("audit", "cache.db", "--no-model", "--entries", "entries.csv").code == 0
    assert example("gptcache_sqlite.py", "entries.csv", *FILES).count("would delete") == 1
    assert ask("Where is my order 1055?") == [first]
    example("gptcache_sqlite.py", "entries.csv", *FILES, "--delete")

    # Once GPTCache has cleared the row away, the fresh answer gets its id.
    CacheBase("sqlite", sql_url=f"sqlite:///{tmp_path}/cache.db").clear_deleted_data()
    fresh, still_good = ask("Where is my order 1055?", GOOD)
    assert fresh.startswith("On Where is my order 1055")
    assert still_good == good
    assert "1 of them not found" in example("gptcache_sqlite.py", "entries.csv", *FILES, "--delete")
    assert ask("Where is my order 1055?") == [fresh]
