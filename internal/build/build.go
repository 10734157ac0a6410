// Package build says which build of foray this is.
package build

import (
	"runtime/debug"
	"strings"
)

// Version returns the main module's version, or "dev".
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	return "dev"
}
