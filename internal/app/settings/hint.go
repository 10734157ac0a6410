package settings

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// ResumeLine returns the command that goes on with a run.
func (s *Settings) ResumeLine(id string) string { return s.CommandLine("resume " + id) }

// CommandLine returns a command with the settings that were typed for this one, and without their passwords.
func (s *Settings) CommandLine(command string) string {
	// The commands that go on with a run take no --pool: the run knows its saved study.
	names := slices.DeleteFunc(processNames(), func(name string) bool { return name == "pool" })
	return s.line(command, append(names, "out"))
}

// StoreLine is CommandLine for a command that only needs to find the same runs.
func (s *Settings) StoreLine(command string) string {
	return s.line(command, append(flagNames(new(Settings).StoreFlags), "config", "server"))
}

func (s *Settings) line(command string, repeated []string) string {
	words := []string{"foray", command}
	for _, flag := range s.Given {
		if slices.Contains(repeated, flag.Name) {
			words = append(words, spell(flag)...)
		}
	}
	return strings.Join(words, " ")
}

// spell returns the words that give a flag its value.
func spell(flag *pflag.Flag) (words []string) {
	name := "--" + flag.Name
	values := []string{flag.Value.String()}
	if flag.Value.Type() == "bool" {
		if values[0] == "true" {
			return []string{name}
		}
		return []string{name + "=false"} // it overrides a variable or the settings file
	}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		values = list.GetSlice()
	}
	for _, value := range values {
		if hasCredentials(flag.Name, value) {
			value = "URL"
		}
		words = append(words, name, shellQuote(value))
	}
	return words
}

func hasCredentials(flag, value string) bool {
	u, err := url.Parse(value)
	return err == nil && u.User != nil || flag == "nats" && strings.Contains(value, "@")
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellQuote(value string) string {
	if plainWord.MatchString(value) {
		return value
	}
	return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
}
