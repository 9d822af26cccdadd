"""Each check reads a call and returns hits. None sees what another found."""
