"""A desk's link to another machine, which holds no private key and is not trusted.

Home: `machine` keeps a `channel` open, while `intake` fills each `mirror` and `sender` empties the
`outbox`. Each workspace there has a `desk`, which shows what `monitor` folds, and signs by
`deciding`.
The far side: `server` answers, and a `feed` tells each workspace's news. Both speak `protocol`.
"""
