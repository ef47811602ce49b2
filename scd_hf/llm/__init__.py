"""A large language model as the reader of statements, behind any server that speaks OpenAI's chat protocol."""
