"""A small real model assigns topics to 25 short prompts in five languages: how many are read, and right.

It downloads 3.4 GB, and needs 9 GB of memory. With the model behind llama.cpp (--base-url), it is much
quicker. The prompts and their topics are model-labelled.
"""

import argparse
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import select

from app.catalog import sync_models
from app.context import Arena
from app.settings.load import Settings, parse_config
from app.topics import label_all
from app.votes import VoteTopics
from tests.support.topics import voted

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
TOPICS = {
    "law": "Contracts, rights and courts.",
    "health": "Symptoms, illness and medicines.",
    "cooking": "Recipes and food.",
    "travel": "Trips, hotels and sights.",
}
# For each language, a prompt on each topic in turn, and one on none.
PROMPTS = {
    "en": (
        "Can my landlord keep my deposit?",
        "I have had a headache for three days.",
        "How long do I bake salmon?",
        "What should I see in Lisbon in a weekend?",
        "Who won the 2018 World Cup?",
    ),
    "fr": (
        "Mon employeur peut-il me licencier sans préavis ?",
        "Que faire contre une forte fièvre ?",
        "Comment réussir une pâte à crêpes ?",
        "Quel hôtel choisir à Rome ?",
        "Combien font 12 fois 12 ?",
    ),
    "es": (
        "¿Cómo presento una demanda de divorcio?",
        "¿Puedo tomar ibuprofeno con antibióticos?",
        "¿Qué lleva una tortilla de patatas?",
        "Planea un viaje de cinco días a Perú.",
        "¿Por qué el cielo es azul?",
    ),
    "ja": (
        "契約を解除する権利はありますか？",
        "咳が止まりません。薬はありますか？",
        "カレーの作り方を教えて。",
        "京都でおすすめの観光地は？",
        "猫の名前を考えて。",
    ),
    "ar": (
        "ما هي حقوقي أمام المحكمة؟",
        "ما هو علاج ألم المعدة؟",
        "كيف أطبخ الأرز بالدجاج؟",
        "ما أفضل فندق في دبي؟",
        "كم عدد الكواكب؟",
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path(".tools/judging"), help="for the model")
    parser.add_argument("--base-url", help="of an OpenAI-style server that has the model, such as llama.cpp")
    parser.add_argument("--languages", nargs="+", choices=PROMPTS, default=list(PROMPTS))
    options = parser.parse_args()
    model = {"name": "Labeller", "provider": "here", "model": MODEL}
    model["params"] = {"temperature": 0, "max_tokens": 16}
    model["timeouts"] = dict.fromkeys(("first_token", "silence", "total"), 3600)
    provider = (
        {"protocol": "openai", "base_url": options.base_url} if options.base_url else {"protocol": "local"}
    )
    config = {"providers": {"here": provider}, "models": [model]}
    config["topics"] = {"model": "Labeller", "names": TOPICS, "at_once": 1}
    with TemporaryDirectory() as scratch:
        settings = Settings(
            parse_config(config), options.folder, database_url=f"sqlite:///{scratch}/arena.db"
        )
        with closing(Arena(settings)) as arena:
            sync_models(arena)
            asked = {
                voted(arena, prompt): (language, prompt, topic)
                for language in options.languages
                for prompt, topic in zip(PROMPTS[language], [*TOPICS, ""], strict=True)
            }
            outcome = label_all(arena, by="benchmark")
            with arena.db.read() as session:
                found = dict(session.execute(select(VoteTopics.vote_id, VoteTopics.assigned)).all())
    right = Counter()
    for vote_id, (language, prompt, topic) in asked.items():
        right[language] += found.get(vote_id) == topic
        print(f"{language}  {topic or 'none':8} {found.get(vote_id, 'unreadable') or 'none':22} {prompt}")
    print(f"\nRead: {len(found)} of {len(asked)}, in {outcome.calls} calls.")
    print(f"Right: {right.total()}. By language: {dict(right)}")


if __name__ == "__main__":
    main()
