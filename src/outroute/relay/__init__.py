"""The relay: a forward proxy that sends each request direct or upstream, by one scope's rules."""
