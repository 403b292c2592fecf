from oversight.core.mechanism import Mechanism


class Contract(Mechanism):
    pass
