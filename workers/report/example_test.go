package report_test

import (
	"fmt"

	"github.com/foray/foray/workers/report"
)

func ExampleNew() {
	spec := report.New() // pass it to workers.New
	fmt.Println(spec.Kind)
	// Output: report
}
