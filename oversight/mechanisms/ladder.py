from oversight.core.mechanism import Mechanism


class Ladder(Mechanism):
    pass
