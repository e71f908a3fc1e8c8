# A node waits for the delay of its first wave before it applies a new commit.
# rollout:
#   - {percent: 10, delay: 0s}
#   - {percent: 100, delay: 30m}

# With true, a node returns to the previous commit when a state fails twice under a new one.
rollback: false
