return drop(page)
