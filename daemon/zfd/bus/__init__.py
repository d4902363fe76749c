"""Live messages. A program needs `zfd.bus.client.Subscriber` and `zfd.bus.messages`."""
