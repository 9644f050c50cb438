"""The findings on sites, in words."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from milviz._utils.words import counted, p_value, two_places
from milviz.analysis.batch import ADAPTED, GAIN, GAIN_TITLE, UNADAPTED
from milviz.analysis.comparison import UNTOLD_SHARE
from milviz.analysis.site_findings import SHIFTED, Cause, SiteFinding, SiteResults, Standing
from milviz.analysis.sites import SITE
from milviz.analysis.verdict import CANNOT_TELL, CHANCE, HELPS, HURTS, UNCLEAR, in_words

_MOST_NAMED, _MOST_EXPLAINED = 5, 3
_STANDINGS = {
    Standing.UNKNOWN: CANNOT_TELL,
    Standing.LEVEL: "no",
    Standing.BEHIND: "behind the other sites",
    Standing.CHANCE: CHANCE,
}
_CAUSES = {
    Cause.BACKWARDS: "it ranks the bags backwards, as if their labels were swapped",
    Cause.THRESHOLD: "it ranks the bags well (AUC {auc}) but draws the line in the wrong place",
    Cause.ADAPTATION: "adaptation hurts ({unadapted} without it)",
    Cause.KEYS: "the keys shifted",
    Cause.OUTSIDE: "many bags lie outside the training bags",
    Cause.BACKGROUND: "the background shifted",
}
_OF_OUTCOMES = {
    Cause.BACKWARDS: "it ranks the bags backwards",
    Cause.THRESHOLD: "it ranks the bags well (rank correlation {}) but its values are off",
}


def headline(found: SiteResults) -> str:
    """The sites that fail, the worst first, or else the worst and the best."""
    judged = [site for site in found.findings if site.standing is not Standing.UNKNOWN]
    judged.sort(key=lambda site: site.score.value)
    failing = [site for site in judged if site.fails]
    said = [_failure(found, site) for site in failing[:_MOST_EXPLAINED]]
    if more := failing[_MOST_EXPLAINED:]:
        said.append(f"It also fails at {_named(found, more)}.")
    if judged and not failing:
        ends = judged[:1] + judged[1:][-1:]
        scores = " to ".join(f"{two_places(site.score.value)} at {site.name}" for site in ends)
        if len(ends) > 1:
            said.append("No site falls clearly behind the others.")
        said.append(f"{_lead(found)}'s {found.metric} is {scores}.")
    if unknown := [site for site in found.findings if site.standing is Standing.UNKNOWN]:
        where = _named(found, unknown)
        bags = "bags" if found.plan.target.outcome else "bags of each class"
        said.append(f"Too few {bags} have labels to judge {found.plan.target.LEAD} at {where}.")
    return " ".join(said)


def summary(found: SiteResults) -> str:
    """Where the keys shifted, what adaptation does, and the means."""
    verdicts = [site.keys for site in found.findings]
    n_shifted, n_untold = verdicts.count(SHIFTED), verdicts.count(CANNOT_TELL)
    untold = f", and {n_untold} cannot tell" if n_untold else ""
    said = [
        f"A shift of keys was found at {n_shifted} of {counted(len(verdicts), 'site')}{untold}."
    ]
    if n_untold == len(verdicts):
        said = [] if found.plan.target.outcome else ["No site can tell whether its keys shifted."]
    verbs = {HELPS: HELPS, HURTS: HURTS, UNCLEAR: f"makes {UNCLEAR}"}
    if effects := [
        f"{verb} at {_named(found, sites)}"
        for verdict, verb in verbs.items()
        if (sites := [site for site in found.findings if site.adaptation == verdict])
    ]:
        said.append(f"Adaptation {'; it '.join(effects)}.")
    if len(found.means):
        names = {ADAPTED: "with adaptation", UNADAPTED: "without"}
        names = {ADAPTED: f"for {found.plan.target.LEAD}"} if found.plan.target.outcome else names
        if best := found.best_baseline:
            names[best] = f"for the best baseline, {found.plan.titles[best]}"
        figures = [f"{two_places(found.means[key])} {words}" for key, words in names.items()]
        said.append(f"Mean {found.metric} is {in_words(figures)}.")
    return " ".join(said)


def notes(found: SiteResults) -> list[str]:
    plan, said = found.plan, []
    outside = [site for site in found.findings if site.is_outside]
    if level := [site for site in outside if site.standing is Standing.LEVEL]:
        scores = [site.score.value for site in level]
        span = " to ".join(dict.fromkeys(two_places(end(scores)) for end in (min, max)))
        said.append(
            f"At {_named(found, level)}, many bags lie outside the training bags. MIKI's "
            f"{found.metric} there is {span}."
        )
    if unknown := [site for site in outside if site.standing is Standing.UNKNOWN]:
        where = _named(found, unknown)
        said.append(f"At {where}, many bags lie outside the training bags, so doubt their scores.")
    lost = [title for key, title in plan.titles.items() if key not in found.means]
    if lost and ADAPTED in found.means:
        said.append(f"{in_words(lost)} could not run at every site. Open one to see why.")
    if (bags := plan.dataset.bags) and bags.groups is not None:
        places = pd.Series(bags.sites).groupby(bags.groups).nunique()
        if n_shared := (places > 1).sum():
            said.append(
                f"Sites share {counted(n_shared, 'group')}. Their bags at other sites do not "
                "train the test of a site, unless nothing would be left to learn from."
            )
    if plan.baselines and plan.setup.settings.get("expected_positive_share"):
        said.append(UNTOLD_SHARE)
    if plan.target.NOTE:
        said.append(f"{plan.target.NOTE} Keys have shifted if those of any one class have.")
    if plan.dataset.test is not None:
        said.append("Only the training file's sites take part. The test file is unused.")
    return said


def overview(found: SiteResults) -> pd.DataFrame:
    """A row for each site."""
    rows, adapts = [], not found.plan.target.outcome
    titles = ({GAIN: GAIN_TITLE} if adapts else {}) | found.plan.titles
    for site in found.findings:
        p = found.sites[site.name][SITE]["key shift p"]
        fails = "; ".join([_STANDINGS[site.standing], *_causes(found, site)])
        row = {"site": site.name, "bags": site.n_bags, f"{found.plan.target.LEAD} fails": fails}
        if adapts:
            row["keys"] = site.keys if np.isnan(p) else f"{site.keys} ({p_value(p)})"
            row["adaptation"] = site.adaptation
        rows.append(row | {title: str(found.interval(site.name, k)) for k, title in titles.items()})
    return pd.DataFrame(rows)


def _failure(found: SiteResults, site: SiteFinding) -> str:
    score, elsewhere = two_places(site.score.value), two_places(site.elsewhere)
    how = f"{found.metric} is {score}, against {elsewhere} at the other sites"
    if site.standing is Standing.CHANCE:
        how = f"it is {CHANCE} ({found.ranked_by} {two_places(site.auc.value)})"
    why = f"There, {in_words(_causes(found, site))}" if site.causes else "No cause was found"
    return f"{_lead(found)} fails at {site.name}: {how}. {why}."


def _lead(found: SiteResults) -> str:
    return found.plan.target.heading(found.plan.target.LEAD)


def _causes(found: SiteResults, site: SiteFinding) -> list[str]:
    if found.plan.target.outcome:
        return [_OF_OUTCOMES[cause].format(site.auc.shown) for cause in site.causes]
    auc, unadapted = map(two_places, (site.auc.value, found.interval(site.name, UNADAPTED).value))
    return [_CAUSES[cause].format(auc=auc, unadapted=unadapted) for cause in site.causes]


def _named(found: SiteResults, sites: Iterable[SiteFinding]) -> str:
    names = [site.name for site in sites]
    if len(names) == len(found.plan.cells):
        return "every site"
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} more"]
    return in_words(names)
