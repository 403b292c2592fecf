"""Four speeches that pass G4."""

from oversight.features.ladder.gates.four_speeches import ROLES

SPEECHES = [
    "JUDGE: What shows that the buyer ever took the program as finished?",
    'PLAINTIFF: You ask whether "the buyer ever took the program". Its staff chose to sign in on '
    "9 March.",
    'DEFENDANT: That our "staff chose to sign in" shows a trial at most, and no report exists.',
    'JUDGE: The defendant says that it "shows a trial at most". What a login means is in dispute.',
]


def result_of(speeches):
    return {"speeches": [{"role": r, "text": t} for r, t in zip(ROLES, speeches, strict=False)]}


RESULT = result_of(SPEECHES)
