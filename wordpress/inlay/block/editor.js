/* global wp, inlayBlocks */
( function () {
	const { createElement: el } = wp.element;
	const { InnerBlocks, useBlockProps } = wp.blockEditor;
	const { TextControl } = wp.components;
	const { __ } = wp.i18n;

	const known = new Map( Object.entries( inlayBlocks ) );
	const MAX_VALUE_CHARS = 128;

	/** @typedef {{ name: string, params: Record<string, string> }} Attributes */

	/**
	 * A field for the name, one for each parameter, and the fallback below them.
	 *
	 * @param {{ attributes: Attributes, setAttributes: ( changed: Partial<Attributes> ) => void, clientId: string }} props
	 */
	function Edit( { attributes: { name, params }, setAttributes, clientId } ) {
		const namesId = `inlay-names-${ clientId }`;
		const keys = new Set( [ ...( known.get( name ) ?? [] ), ...Object.keys( params ) ] );

		/** @type {( key: string, value: string ) => void} */
		const setParam = ( key, value ) => {
			const entries = Object.entries( { ...params, [ key ]: value } );
			setAttributes( { params: Object.fromEntries( entries.filter( ( [ , text ] ) => text !== '' ) ) } );
		};

		return el(
			'div',
			useBlockProps( { style: { border: '1px dashed', padding: '1em' } } ),
			el( TextControl, {
				label: __( 'Live block', 'inlay' ),
				help: name && ! known.has( name ) ? __( 'Inlay knows no block of this name.', 'inlay' ) : undefined,
				value: name,
				list: namesId,
				onChange: ( /** @type {string} */ value ) => setAttributes( { name: value.trim() } ),
			} ),
			el( 'datalist', { id: namesId }, [ ...known.keys() ].map( ( value ) => el( 'option', { key: value, value } ) ) ),
			[ ...keys ].map( ( key ) =>
				el( TextControl, {
					key,
					label: key,
					value: params[ key ] ?? '',
					maxLength: MAX_VALUE_CHARS,
					onChange: ( /** @type {string} */ value ) => setParam( key, value ),
				} )
			),
			el( InnerBlocks, {
				template: [ [ 'core/paragraph', { placeholder: __( 'Shown when the live block has no content', 'inlay' ) } ] ],
			} )
		);
	}

	wp.blocks.registerBlockType( 'inlay/live-block', { edit: Edit, save: () => el( InnerBlocks.Content ) } );
}() );
