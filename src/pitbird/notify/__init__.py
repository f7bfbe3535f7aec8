"""Channels that reach people and other systems. One module a channel, with its model beside it.

`delivery.deliver` sends a `message.Notification` to several `channels.Channel`s, with retries. `delivery.attempt`
sends it to one, once and unmasked, and says whether it may have arrived: that also serves for a signed request which
must not be repeated, such as an order to roll back. `signing.signature_headers` signs any other body.
"""
