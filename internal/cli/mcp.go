package cli

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/api"
)

// mountMCP adds the MCP server, behind the API's tokens.
func (a *app) mountMCP(mux *http.ServeMux, srv *api.Server) {}

func (a *app) mcpCommand() *cobra.Command { return &cobra.Command{Use: "mcp"} }
