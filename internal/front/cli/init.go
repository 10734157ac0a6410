package cli

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/config/questionset"
	"github.com/foray/foray/internal/config/studyfile"
)

func initCommand(inv *invocation) *cobra.Command {
	var names []string
	cmd := &cobra.Command{
		Use: "init [FILE]", Short: "Write a commented study of competitors to start from", Args: takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			sets, err := questionset.Named(names)
			if err != nil {
				return bad(err)
			}
			if len(sets) == 0 {
				sets = questionset.All()
			}
			path := "study.yaml"
			if len(args) > 0 {
				path = args[0]
			}
			f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
			if errors.Is(err, fs.ErrExist) {
				return badf("%s exists and was left as it is (name another file: foray init FILE)", path)
			}
			if err != nil {
				return bad(err)
			}
			_, err = f.Write(studyfile.Template(sets))
			if err := errors.Join(err, f.Close()); err != nil {
				return err
			}
			inv.sayf("Wrote %s. Put your subjects in it, then: foray run -f %[1]s", path)
			return nil
		},
	}
	cmd.Flags().StringSliceVar(&names, "questions", nil,
		"ready `sets` of questions to start from: "+strings.Join(questionset.Names(), ", ")+" (default all)")
	return cmd
}
