package cli

import "github.com/spf13/cobra"

// auditBackend is the part of a backend that gives audit records.
type auditBackend interface{}

func (a *app) auditCommand() *cobra.Command { return &cobra.Command{Use: "audit"} }
