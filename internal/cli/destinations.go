package cli

import "github.com/foray/foray/internal/node"

// destinations adds the operator's destinations, and the kind that sends to them.
func (a *app) destinations(cfg *node.Config) error { return nil }
