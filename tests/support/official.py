"""Small generated data sets in each publisher's layout."""

import io
import tarfile
import zipfile

import pyarrow as pa

from spade_eval.datasets.formats.generated import Generator

GENERATOR = Generator(users=120, items=60, mean_length=22, clusters=4, flatness=10)
LOG = pa.concat_tables(GENERATOR.interactions()).to_pandas()
ITEMS = GENERATOR.item_table().to_pylist()
COUNTS = {"users": LOG.user.nunique(), "items": LOG.item.nunique(), "interactions": len(LOG)}


def text(lines, encoding="utf-8", end="\n"):
    return "".join(line + end for line in lines).encode(encoding)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def tarred(members, mode="w"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def citeulike():
    tags = sorted({label for item in ITEMS for label in item["labels"]})

    def counted(ids):
        return " ".join(map(str, [len(ids), *ids]))

    return {
        "users.dat": text(counted(own - 1) for _, own in LOG.groupby("user").item),
        "item-tag.dat": text(counted([tags.index(t) for t in item["labels"]]) for item in ITEMS),
        "tags.dat": text(tags),
    }


def ml_1m_members(log=LOG):
    movies = (f"{i['item']}::Amélie: {i['title']}::{'|'.join(i['labels'])}" for i in ITEMS)
    return {
        "ml-1m/ratings.dat": text(
            f"{r.user}::{r.item}::{r.rating}::{r.time}" for r in log.itertuples()
        ),
        "ml-1m/movies.dat": text(movies, "latin-1"),
    }


def ml_20m_members():
    ratings = (f"{r.user},{r.item},{r.rating}.0,{r.time}" for r in LOG.itertuples())
    movies = (f'{i["item"]},"千と千尋, {i["title"]}",{"|".join(i["labels"])}' for i in ITEMS)
    return {
        "ml-20m/ratings.csv": text(["userId,movieId,rating,timestamp", *ratings], end="\r\n"),
        "ml-20m/movies.csv": text(["movieId,title,genres", *movies], end="\r\n"),
    }


def netflix_movies():
    return {
        f"training_set/mv_{item:07}.txt": text(
            [f"{item}:", *(f"{r.user},{r.rating},2005-09-06" for r in own.itertuples())]
        )
        for item, own in LOG.groupby("item")
    }


def netflix_titles():
    return text((f"{i['item']},NULL,Léon, <b>{i['title']}</b> $x^$" for i in ITEMS), "latin-1")


def netflix_archive():
    inner = {"download/training_set.tar": tarred(netflix_movies())}
    return tarred(inner | {"download/movie_titles.txt": netflix_titles()}, "w:gz")


def mind_members(half):
    """Users are divided between train and dev. Each clicks one item, and passes over another."""
    behaviors = []
    for user, own in LOG[LOG.user % 2 == half].groupby("user").item:
        *earlier, clicked = (f"N{item}" for item in own)
        history, shown = " ".join(earlier[1:]), "".join(f"{item}-0 " for item in earlier[:1])
        behaviors.append(f"{user}\tU{user}\t11/12/2019 2:14:46 PM\t{history}\t{shown}{clicked}-1")
    news = (
        f'N{i["item"]}\t{i["labels"][0]}\tsub\t"{i["title"]}\tabstract\turl\t[]\t[]' for i in ITEMS
    )
    return {"behaviors.tsv": text(behaviors), "news.tsv": text(news)}


def downloads():
    """Every file that the default config downloads, by data set and name."""
    dev = {f"MINDsmall_dev/{name}": content for name, content in mind_members(1).items()}
    return {
        "citeulike": citeulike(),
        "mind": {"MINDsmall_train.zip": zipped(mind_members(0)), "MINDsmall_dev.zip": zipped(dev)},
        "ml-1m": {"ml-1m.zip": zipped(ml_1m_members())},
        "ml-20m": {"ml-20m.zip": zipped(ml_20m_members())},
        "netflix": {"nf_prize_dataset.tar.gz": netflix_archive()},
    }


def place(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return [folder / name for name in files]
