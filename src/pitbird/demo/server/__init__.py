"""The server of `pitbird demo`: the real one, in a process of its own, with a link that signs in and a banner."""
