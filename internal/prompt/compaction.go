package prompt

// ResultShrunk stands for an old tool result, of which excerpt is left.
func ResultShrunk(excerpt string) string { return feedback("result-shrunk", excerpt) }

// Summarize asks for a summary of an agent's earlier work.
func Summarize(work string) string { return feedback("summarize", work) }

// Summary hands that summary back to the agent.
func Summary(summary string) string { return feedback("summary", summary) }

// Unsummarized hands back an excerpt of the work, for want of a summary.
func Unsummarized(excerpt string) string { return feedback("unsummarized", excerpt) }
