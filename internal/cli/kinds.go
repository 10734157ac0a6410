package cli

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/foray/foray/internal/node"
)

// kindSettings name the user's own kinds of worker.
type kindSettings struct{}

func (k *kindSettings) kindFlags(f *pflag.FlagSet) {}

// ownKinds adds the user's own kinds and tools.
func (a *app) ownKinds(ctx context.Context, cfg *node.Config) error { return nil }
