package main

import "github.com/spf13/cobra"

// addBuiltInCommands adds cobra's help and completion commands, with examples like those of the rest.
func addBuiltInCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Example = "  brine help enroll"
	completion, _, _ := root.Find([]string{"completion"})
	completion.Short = "Print a shell's completion script"
	completion.Long = "Print the completion script for bash, zsh, fish or PowerShell. The packages install the first three."
	completion.Example = "  source <(brine completion bash)"
	loading := map[string]string{
		"bash":       "source <(brine completion bash)",
		"zsh":        "source <(brine completion zsh)",
		"fish":       "brine completion fish | source",
		"powershell": "brine completion powershell | Out-String | Invoke-Expression",
	}
	for _, shell := range completion.Commands() {
		shell.Long, shell.Example = "", "  "+loading[shell.Name()]
	}
}
