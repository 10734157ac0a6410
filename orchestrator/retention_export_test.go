package orchestrator

import "github.com/foray/foray/internal/store"

// WrapStore lets a test act between the store's operations. Call it before any other method.
func (o *Orchestrator) WrapStore(wrap func(store.Store) store.Store) { o.store = wrap(o.store) }
