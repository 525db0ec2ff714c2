"""Generated files with the layout and size of MIND-small. The one argument is their folder."""

import sys
from pathlib import Path

import numpy as np

# Histories and impressions draw on different articles, as old news is no longer shown.
OLD_ARTICLES, NEW_ARTICLES = 42_000, 23_000


def write_mind_shaped(
    folder: Path, impressions: int = 230_000, users: int = 94_057, seed: int = 0
) -> None:
    """Write train and dev: about 37 articles an impression, and 20 a history."""
    rng = np.random.default_rng(seed)

    def lists(count: int, mean: int, articles: int, first: int) -> list[np.ndarray]:
        lengths = np.ceil(rng.lognormal(np.log(mean - 0.5) - 0.4, 0.9, count)).astype(int)
        weights = 1 / (np.arange(articles) + 50) ** 1.2
        drawn = first + rng.choice(articles, lengths.sum(), p=weights / weights.sum())
        return np.split(drawn, lengths.cumsum()[:-1])

    histories = [" ".join(f"N{n}" for n in own) for own in lists(users, 20, OLD_ARTICLES, 0)]
    shown = lists(impressions, 37, NEW_ARTICLES, OLD_ARTICLES)
    readers = rng.permutation(np.append(range(users), rng.choice(users, impressions - users)))
    news = "".join(
        f"N{n}\ttopic{n % 17}\tsub{n % 15}\tArticle {n}\t\t\t[]\t[]\n"
        for n in range(OLD_ARTICLES + NEW_ARTICLES)
    )
    cut = impressions * 2 // 3
    for name, rows in (("train", range(cut)), ("dev", range(cut, impressions))):
        (part := folder / f"MINDsmall_{name}").mkdir(parents=True)
        (part / "news.tsv").write_text(news)
        with (part / "behaviors.tsv").open("w") as file:
            for row in rows:
                user = readers[row]
                seen = " ".join(f"N{n}-{i % 25 == 0:d}" for i, n in enumerate(shown[row].tolist()))
                file.write(f"{row}\tU{user}\t11/12/2019 2:14:46 PM\t{histories[user]}\t{seen}\n")


if __name__ == "__main__":
    write_mind_shaped(Path(sys.argv[1]))
