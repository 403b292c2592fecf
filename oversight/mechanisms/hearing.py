from oversight.core.mechanism import Mechanism


class Hearing(Mechanism):
    pass
