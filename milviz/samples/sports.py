"""Generated news articles as bags of sentences. An article is about sport if one sentence is."""

import numpy as np

from milviz._utils.arrays import Array
from milviz.data.bags import text_array
from milviz.data.schema import Schema
from milviz.data.text_model import TextModel
from milviz.samples.generator import Side

# Each topic: who, did what, where. Alternatives are parted by "|".
_SPORTS = {
    "football": (
        "The striker|The goalkeeper|A young midfielder|The football captain|The home side",
        "scored a late goal|won a penalty kick|headed in a corner kick|lost the ball in midfield",
        "in the cup final|before half time|at a packed stadium|in the league match",
    ),
    "tennis": (
        "The top seed|A tennis qualifier|The doubles pair|The defending champion",
        "served three aces|won the tie break|saved two set points|lost serve with a weak backhand",
        "on centre court|in the fifth set|in the quarter final|in a long tennis match",
    ),
    "cricket": (
        "The opening batter|A spin bowler|The wicketkeeper|The cricket captain",
        "scored a quick century|took five wickets|bowled a maiden over|won the toss",
        "in the second innings|on a dry pitch|in the test match|in the cricket final",
    ),
    "cycling": (
        "The race leader|A lone rider|The cycling team|The sprinter",
        "won the mountain stage|left the peloton behind|took the yellow jersey|lost the sprint",
        "on the final climb|in the time trial|near the finish line|in the cycling tour",
    ),
}
# Under drift the subjects change, as the names in the news do.
_NEWCOMERS = {
    "football": "A teenage winger|The new signing|A loaned defender",
    "tennis": "An unseeded wildcard|A junior prodigy|The veteran baseliner",
    "cricket": "A debutant seamer|The nightwatchman|An uncapped allrounder",
    "cycling": "A neo professional|The domestique|A breakaway specialist",
}
_OTHER_NEWS = (
    (
        "The minister|The city council|The opposition leader|A senate committee",
        "won a narrow vote|delayed the housing bill|promised lower taxes|lost public support",
        "before the election|after a long debate|in the final session|in parliament",
    ),
    (
        "A cold front|Heavy rain|The autumn storm|A dry wind",
        "closed mountain roads|flooded the valley|brought early snow|left homes without power",
        "along the coast|late in the night|for a second week|across the north",
    ),
    (
        "The central bank|A young company|The largest retailer|The management team",
        "raised its forecast|lost market share|took a new loan|reported record profits",
        "in the third quarter|as prices fell|after weak sales|on the stock exchange",
    ),
    (
        "The orchestra|A young novelist|The film director|The national gallery",
        "won a major prize|opened a new season|took the stage|announced a tour",
        "at the summer festival|in a packed theatre|to warm reviews|on the opening night",
    ),
    (
        "A research team|The space probe|A university laboratory|The lead scientist",
        "found a new enzyme|measured a distant star|published early results|began a vaccine test",
        "in a clinical trial|after years of study|in the journal|with a new telescope",
    ),
)


class Sports:
    concepts = tuple(_SPORTS)
    bag_sizes = (4, 9)

    def labels(self) -> tuple[str, str]:
        return "other", "sport"

    def draw(
        self, kinds: list[Array], sides: list[Side], rng: np.random.Generator
    ) -> tuple[Schema, list[Array], list[Array]]:
        texts = [
            text_array(self._sentence(concept, side, rng) for concept in kind)
            for kind, side in zip(kinds, sides, strict=True)
        ]
        model = TextModel.fit(texts[0])
        schema = Schema(len(model.components), (), text_model=model)
        return schema, [model.transform(side) for side in texts], texts

    def _sentence(self, concept: int, side: Side, rng: np.random.Generator) -> str:
        if concept < 0:
            mix = side.background_mix(len(_OTHER_NEWS))
            who, what, where = _OTHER_NEWS[rng.choice(len(mix), p=mix)]
        else:
            who, what, where = _SPORTS[self.concepts[concept]]
            who = _NEWCOMERS[self.concepts[concept]] if rng.random() < side.drift else who
        choices = [part.split("|") for part in (who, what, where)]
        return " ".join(options[rng.integers(len(options))] for options in choices) + "."
