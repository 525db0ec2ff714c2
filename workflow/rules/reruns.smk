# When a job runs again. Snakemake judges by dates and by .snakemake/, which a copied folder has
# lost. So each job leaves a record among the results, and has the input `recipe`: a
# file of the job's params, which is newer than its outputs unless the record still matches.

from spade_eval.records.ledger import Ledger, undo_future_date
from spade_eval.workflow.outputs import check_folders
from spade_eval.workflow.recipe import recipe_of, write_recipe

LEDGER = Ledger(RESULTS)
# The recipes of the jobs whose records do not match, by name.
OUT_OF_DATE = {}
# False in a module, beside which there may be rules of the user's.
OUR_SNAKEFILES = PROJECT / "Snakefile", PROJECT / "workflow" / "Snakefile"
IS_MAIN = Path(workflow.main_snakefile).resolve() in OUR_SNAKEFILES


def with_recipe(script, output, params={}, **inputs):
    """A rule's inputs, and its recipe. `output` is any one of its outputs, and names its record."""

    def recipe(wildcards):
        own = recipe_of(RESULTS, script, output, inputs, params, wildcards)
        if own.is_current(LEDGER):
            return ancient(write_recipe(own.for_job(), is_current=True))
        OUT_OF_DATE[own.name] = own
        return write_recipe(own.for_job(), is_current=False)

    return {**inputs, "recipe": recipe}


def download_recipe(wildcards):
    """A download has no record, but a checksum."""
    path = Path(CONFIG.cache_dir, wildcards.dataset, wildcards.file)
    is_current = path not in PLAN.outdated_downloads
    recipe = write_recipe({"download": str(path)}, is_current)
    return ancient(recipe) if is_current else recipe


def users_files(paths):
    """Users' files or folders as inputs. Those that a rule may make are left to Snakemake.

    Any other counts by its content, in the recipe. If it is missing, its job fails and says so,
    while the other data sets go on.
    """
    found = []
    for path in (Path(name).expanduser() for name in paths):
        undo_future_date(path)
        is_export = path.is_relative_to(RESULTS) and path.match("seed-*/*.parquet")
        if is_export or not IS_MAIN:
            found.append(str(path))
        elif path.exists():
            found.append(ancient(str(path)))
    return found


try:
    check_folders(PLAN, LEDGER)
except InputError as error:
    sys.exit(f"Error: {error}")
